"""The forward pass in arithmetic that gives the same bits on every machine.

Floating-point results differ because each step rounds, and processors, thread counts and batch
shapes order the steps differently. Here no step of the hardware's ever has anything to round:

- An activation is a float64 that holds a multiple of 2^-16, so sums of activations are exact.
- Before a product, each vector is coarsened to a length of at most 2^12 steps of a size of its
  own. By Cauchy-Schwarz, every partial sum of a dot product then fits float32's 24 bits.
- Roots, quotients and curves come from integers, and from tables made with `decimal`.

Archives depend on every bit of this. A change to any result needs a new archive format.
"""
