"""Reading the traces of runs that were made elsewhere, by any framework."""
