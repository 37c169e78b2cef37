"""The `overlap` recipe: an overlap detector, then a target-speaker encoder that is conditioned on its soft labels."""
