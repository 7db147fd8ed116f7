"""Why a cell is certified, held back or rejected. These are plain functions, which the verifier runs too.

Start at `gate.assess`, which gives every state and its reason. It weighs the soak (`soak`), a method's ruling on the
labels (`methods`, from `truth` and `counting`) or a successor's `bridge`, and the probes (`absence`).
"""
