"""cdmer's work done with the usual Python libraries: the tests' oracles, and the peers for speed.

They are written as a careful user would write them, with no compiled code of their own.
"""
