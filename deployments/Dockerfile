# docker build --file deployments/Dockerfile --tag causal-ensemble .
# An image for the scheduler, workers or driver. Not built by us.
FROM python:3.11-slim
COPY pyproject.toml constraints.txt README.md /source/
COPY ensemble /source/ensemble
COPY tasks /source/tasks
COPY flows /source/flows
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source && useradd --create-home dask
USER dask
WORKDIR /home/dask
