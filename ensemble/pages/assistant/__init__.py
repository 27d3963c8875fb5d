"""The app's steps as tools for a language model, over the Model Context Protocol."""
