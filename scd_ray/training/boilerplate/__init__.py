"""Train the boilerplate classifier, on model-written examples against real prose."""
