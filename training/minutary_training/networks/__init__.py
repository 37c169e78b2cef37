"""The torch modules that several recipes share."""
