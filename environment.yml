# From a clone: conda env create -f environment.yml
name: agentgraph-lab
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  # conda-forge's LangGraph is older than this project needs, so the packages come from pip.
  - pip:
      - --constraint constraints.txt
      - --editable .[examples]
