"""The programs that units run, as relocatable folders: built once, carried as archives."""
