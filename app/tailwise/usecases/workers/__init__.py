"""Work done in other processes: a child, the job runner and a Dask cluster."""
