"""The model cards, the calculator and the panels that display a prediction."""
