"""What the studio changes. Each is one step in the model's history, whether it is of the model, the desk or both."""
