"""From labelled documents to a trained model, and how well it does."""
