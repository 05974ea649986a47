"""The manual's site, which `.ci/run manual` builds with Sphinx."""

import lowdim

project = "lowdim"
release = lowdim.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
templates_path = exclude_patterns = ["_templates"]
html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 3

default_role = "code"
autodoc_typehints = "none"
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_preprocess_types = True
napoleon_use_rtype = False
# scikit-learn adds these methods, whose docstrings link into its own manual.
_ROUTED = ("fit", "partial_fit", "predict", "score", "transform", "inverse_transform")
autosummary_context = {"requests": [f"set_{method}_request" for method in _ROUTED]}
