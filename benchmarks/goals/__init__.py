"""One module for each way of measuring. Import them only once Django has started."""
