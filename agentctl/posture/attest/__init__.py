"""Proofs that a connection ends inside an enclave. Importing a verifier loads heavy libraries."""
