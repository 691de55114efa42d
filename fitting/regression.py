"""The kinds of linear fit."""

import numpy as np


def sigmoid(scores):
    return 1 / (1 + np.exp(-np.clip(scores, -30, 30)))


def ridge(inputs, targets, penalty):
    """The matrix that gives `targets` from `inputs`. Its last row is the bias."""
    rows = np.c_[inputs, np.ones(len(inputs), np.float32)]
    gram = (rows.T @ rows).astype(float) + penalty * np.eye(rows.shape[1])
    return np.linalg.solve(gram, rows.T @ targets).astype(np.float32)


def logistic(inputs, truth, importance, penalties, offset=0, start=None):
    """Weights by Newton's method, with an L2 penalty for each. `offset` is added to every row's score."""
    weights = np.zeros(inputs.shape[1], np.float32) if start is None else start.copy()
    for _ in range(50):
        chances = sigmoid(inputs @ weights + offset)
        curvature = chances * (1 - chances) * importance
        unsettled = curvature > 1e-4
        scaled = inputs[unsettled] * np.sqrt(curvature[unsettled])[:, None]
        slope = inputs.T @ ((chances - truth) * importance) + penalties * weights
        step = np.linalg.solve(scaled.T @ scaled + np.diag(penalties), slope)
        weights -= (step / max(1, np.abs(step).max() / 2)).astype(np.float32)
        if np.abs(step).max() < 1e-3:
            break
    return weights


def sparse_logistic(rows, truth, importance, penalty, size):
    """Weights for rows that list the inputs which are 1, by gradient descent with a step for each weight."""
    row_of, inputs = np.repeat(np.arange(len(rows)), list(map(len, rows))), np.concatenate(rows)
    curvature = np.bincount(inputs, importance[row_of], size) * len(inputs) / len(rows) / 16 + penalty
    weights, speed = np.zeros(size), 0
    for _ in range(200):
        errors = (sigmoid(np.bincount(row_of, weights[inputs])) - truth) * importance
        speed = 0.95 * speed - (np.bincount(inputs, errors[row_of], size) + penalty * weights) / curvature
        weights += speed
    return weights
