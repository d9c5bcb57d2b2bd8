"""What the estimators share: input checks, derivatives, searches, diagnoses and standard errors.

An estimator checks its input, calls one search, and wraps the result. Each folder takes one
problem and exports its entry points; code outside the folder imports only those.

`inputs`       checks of data, options and starts, and wrappers for users' functions
`differences`  finite differences
`minimising`   contrasts and likelihoods, and their profiles
`equations`    moments, estimating equations and GMM
`regression`   curves and regression quantiles
`em`           any EM map
`latent`       mixtures and hidden Markov models
`functionals`  the delta method, influence functions and the Kullback-Leibler divergence

All of them may use `linalg`, `tolerances`, `float_range` (variances that overflow or underflow)
and `wording` (the sentences that several searches share).

Each search has two stages. The quick one suits a smooth, interior solution: it takes one call a
parameter for a gradient, probes its result, and at any doubt hands over. The careful one adapts
each step to the function, and deals with bounds, kinks and walls. If both fail, a few other starts
are tried before the refusal.

Three habits run through all of it. Steps and tolerances come from the function, never from the
units of the data. A derivative counts only if two steps agree on it. A search ends on the length
of its step, never on a small gain.
"""
