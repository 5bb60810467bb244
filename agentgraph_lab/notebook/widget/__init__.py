"""The live view of an investigation. Importing any of it loads ipywidgets."""
