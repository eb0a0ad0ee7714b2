"""One module or package a command. Only this layer joins the others."""
