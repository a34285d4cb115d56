//! Features to labels: cdmer's methods, solvers, selection and metrics.
