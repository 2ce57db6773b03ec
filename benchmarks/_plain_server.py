"""Plain FastAPI with scikit-learn, and an empty route. It runs in the folder of model.joblib."""

from typing import Any

import joblib
import numpy as np
from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()
model = joblib.load("model.joblib")


class Table(BaseModel):
    rows: list[list[float]]


class Records(BaseModel):
    rows: list[dict[str, Any]]


@app.post("/predict")
def predict(table: Table) -> dict[str, list[float]]:
    return {"probability": model.predict(np.array(table.rows)).tolist()}


@app.post("/named")
def named(table: Records) -> dict[str, list[float]]:
    import pandas as pd  # here, so that the server of unnamed rows starts without it

    return {"probability": model.predict_proba(pd.DataFrame(table.rows))[:, 1].tolist()}


@app.post("/empty")
@app.get("/ready")
async def empty() -> dict[str, str]:
    return {}
