"""Lightning modules and the data that feeds them."""
