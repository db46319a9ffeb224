"""The CISAN paper's experiments: python -m experiments.paper"""
