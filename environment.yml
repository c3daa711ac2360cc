# The way in without make, on Windows too:
#   conda env create -f environment.yml
#   conda activate uqbook
#   uqbook build
name: uqbook
channels: [conda-forge, nodefaults]
dependencies:
  - python>=3.11,<3.14
  - pip
  - pytorch-cpu>=2.6
  - torchvision>=0.21
  - distributed>=2024.8
  - filelock>=3.13
  - ipykernel>=6.29
  - jinja2>=3.1
  - jupyter-book>=1.0.4,<2
  - jupyterlab>=4
  - jupytext>=1.16
  - matplotlib-base>=3.8.4
  - numba>=0.61
  - numpy>=1.26
  - pandas>=2.2
  - papermill>=2.6
  - platformdirs>=4
  - plotly>=5.24
  - pooch>=1.8
  - safetensors>=0.4
  - scikit-learn>=1.4
  - scipy>=1.15
  - seaborn-base>=0.13.2
  - sympy>=1.13
  - tqdm>=4.66
  - typer>=0.16
  # The package itself, and its remaining dependencies.
  - pip:
      - --editable .[book]
