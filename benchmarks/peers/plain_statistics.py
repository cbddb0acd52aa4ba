"""PLS cross-validation and backward elimination as plain scikit-learn and statsmodels loops."""

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from statsmodels.regression.linear_model import OLS


def predict_pls(x, y, folds, max_components, scale=False):
    """Returns held-out predictions with shape (max_components, rows), from one fit per fold.

    Models with fewer components are derived from that fit, which is much faster than refitting.
    """
    predictions = np.empty((max_components, len(y)))
    for fold in np.unique(folds):
        is_test = folds == fold
        model = PLSRegression(max_components, scale=scale).fit(x[~is_test], y[~is_test])
        loadings = model.y_loadings_[0] * (y[~is_test].std(ddof=1) if scale else 1)
        contributions = model.transform(x[is_test]) * loadings
        predictions[:, is_test] = y[~is_test].mean() + np.cumsum(contributions, axis=1).T
    return predictions


def predict_pls_by_refitting(x, y, folds, max_components):
    predictions = np.empty((max_components, len(y)))
    for fold in np.unique(folds):
        is_test = folds == fold
        for component_count in range(1, max_components + 1):
            model = PLSRegression(component_count, scale=False).fit(x[~is_test], y[~is_test])
            predictions[component_count - 1, is_test] = model.predict(x[is_test])
    return predictions


def eliminate_backward_by_aic(x, y, column_variables):
    """Returns a mask of the variables that backward elimination by AIC retains."""

    def compute_aic(variables):
        design = np.column_stack([np.ones(len(y)), x[:, np.isin(column_variables, variables)]])
        return OLS(y, design).fit().aic

    retained_variables = sorted(set(column_variables))
    best_aic = compute_aic(retained_variables)
    while retained_variables:
        aic, weakest_variable = min(
            (
                compute_aic([variable for variable in retained_variables if variable != candidate]),
                candidate,
            )
            for candidate in retained_variables
        )
        if aic >= best_aic:
            break
        best_aic = aic
        retained_variables.remove(weakest_variable)
    return np.isin(np.unique(column_variables), retained_variables)
