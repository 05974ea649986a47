"""The pictures of NeighborMap. The large maps are those that the cases map-* have kept."""

import numpy as np
from matplotlib import colormaps
from matplotlib.lines import Line2D

import lowdim
from pictures import Panels
from real_data import FOLDER, labelled

CLASSES = ["T-shirt", "Trouser", "Pullover", "Dress", "Coat"]
CLASSES += ["Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"]
COLOURS = colormaps["tab10"](np.arange(len(CLASSES)))


def beside_the_peers() -> str:
    labels = labelled("fashion", 70_000)[1]
    panels = Panels(1, 2, inches=5.2)
    for library in ("lowdim", "fast UMAP"):
        Y = np.load(FOLDER / f"map-fashion-{library}.npy")
        axes = panels.scatter("", Y, COLOURS[labels], size=0.4)
        axes.set_title(library.replace("lowdim", "NeighborMap"), fontsize=12)
    dots = [Line2D([], [], color=colour, marker="o", linestyle="") for colour in COLOURS]
    panels.figure.legend(
        dots, CLASSES, loc="outside lower center", ncols=10, frameon=False, fontsize=9
    )
    return panels.save("fashion", "Fashion-MNIST by NeighborMap and UMAP")


def millions() -> str:
    labels = labelled("shifted", 1_000_000)[1]
    panels = Panels(1, 2, inches=5.2)
    for title, name in (("A million rows", "lowdim"), ("Ten million", "10000000")):
        Y = np.load(FOLDER / f"map-shifted-{name}.npy")
        shown = np.random.default_rng(0).permutation(len(Y))[:1_000_000]
        axes = panels.scatter("", Y[shown], COLOURS[labels[shown % len(labels)]], size=0.03)
        axes.set_title(title, fontsize=12)
    return panels.save("millions", "Shifted images by NeighborMap")


def controls() -> str:
    X, labels = labelled("fashion", 10_000)
    panels = Panels(2, 3, inches=2.8)
    for name, values in (("separation", (1, 2, 4)), ("distance_weight", (0, 0.25, 3))):
        for value in values:
            Y = lowdim.NeighborMap(random_state=0).set_params(**{name: value}).fit_transform(X)
            panels.scatter(f"{name}={value}", Y, COLOURS[labels], size=1)
    return panels.save("map-controls", "The two controls")


if __name__ == "__main__":
    print(beside_the_peers(), millions(), controls(), sep="\n")
