"""Map the first 10,000 Fashion-MNIST images with both methods, into docs/images/fashion.png."""

import numpy as np
from matplotlib import colormaps
from matplotlib.lines import Line2D

import lowdim
from fashion import fashion_mnist
from pictures import Panels

CLASSES = ["T-shirt", "Trouser", "Pullover", "Dress", "Coat"]
CLASSES += ["Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"]


def main() -> None:
    X, labels = fashion_mnist(10_000)
    colours = colormaps["tab10"](np.arange(len(CLASSES)))
    panels = Panels(1, 2, inches=4.6)
    # With the default of 12 neighbours, AffineLLE warns that its map of these images has collapsed.
    models = {
        "NNDP": lowdim.NNDP(random_state=0),
        "AffineLLE, 30 neighbours": lowdim.AffineLLE(n_neighbors=30),
    }
    for title, model in models.items():
        axes = panels.scatter("", model.fit_transform(X), colours[labels], size=3)
        axes.set_title(title, fontsize=12)
        axes.set_aspect("equal", "datalim")
    dots = [Line2D([], [], color=colour, marker="o", linestyle="") for colour in colours]
    panels.figure.legend(dots, CLASSES, loc="outside lower center", ncols=5, frameon=False)
    print(panels.save("fashion", "Fashion-MNIST mapped by NNDP and AffineLLE"))


if __name__ == "__main__":
    main()
