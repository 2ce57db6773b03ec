"""Plain FastAPI with scikit-learn, and an empty route. It runs in the folder of model.joblib."""

import joblib
import numpy as np
from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()
model = joblib.load("model.joblib")


class Table(BaseModel):
    rows: list[list[float]]


@app.post("/predict")
def predict(table: Table) -> dict[str, list[float]]:
    return {"probability": model.predict(np.array(table.rows)).tolist()}


@app.post("/empty")
@app.get("/ready")
async def empty() -> dict[str, str]:
    return {}
