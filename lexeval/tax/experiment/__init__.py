"""The experiment: its settings, the prompts that they produce, and the requests to the model."""
