"""The experiments on subjects: python -m experiments.brands"""
