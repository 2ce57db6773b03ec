"""The kernel that takes rows from the roots of packed trees to their leaves.

Near a root, where many rows meet one split, a sweep compares 64 rows at a time with vector
instructions. Further down, each row is moved on its own, but interleaved with a thousand other
walks and with no branch, so that their cache misses overlap.

Indices are unsigned throughout, which spares numba's test for negative ones.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

from tailwise.core.arrays import Float32s, Floats, Integers
from tailwise.core.compiled import inlined, kernel, reads, writes

Words = NDArray[np.uint32]

_LANES = 1024  # walks under way at once; a lane is one row in one tree
_STRIDE = 3  # steps between two looks for lanes that have reached a leaf
_VECTOR = 64
_DENSE = 2  # a sweep pays if more rows than this, in each vector, are at the split
_FEWEST_SWEPT = 48
_LINE = 16  # float32 values in a cache line
_NO_GROUP = 255

u = np.uint64


def _split_vector_code(
    _: Any, values: Any, start: Any, groups: Any, row: Any, threshold: Any, old: Any, new: Any
) -> Any:
    """Of 64 rows, move those of group ``old`` that exceed the threshold to ``new``; count them.

    The rows are ``groups[row:]`` and ``values[start:]``. LLVM maps these vectors to whatever
    instructions the processor has.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def vector_at(position: int) -> Any:
            array = context.make_array(signature.args[position])
            data = array(context, builder, arguments[position]).data
            vector = ir.VectorType(data.type.pointee, _VECTOR)
            return builder.bitcast(
                builder.gep(data, [arguments[position + 1]]), vector.as_pointer()
            )

        def repeated(scalar: Any) -> Any:
            blank = ir.Constant(ir.VectorType(scalar.type, _VECTOR), None)
            zeros = ir.Constant(ir.VectorType(ir.IntType(32), _VECTOR), None)
            first = builder.insert_element(blank, scalar, ir.IntType(32)(0))
            return builder.shuffle_vector(first, blank, zeros)

        values, groups = (builder.load(vector_at(position), align=1) for position in (0, 2))
        threshold, old, new = map(repeated, arguments[4:])
        moves = builder.and_(
            builder.fcmp_ordered(">", values, threshold), builder.icmp_unsigned("==", groups, old)
        )
        builder.store(builder.select(moves, new, groups), vector_at(2), align=1)
        return builder.ctpop(builder.bitcast(moves, ir.IntType(_VECTOR)))

    index, group = numba.uint64, numba.uint8
    return numba.int64(values, index, groups, index, numba.float32, group, group), generate


_split_vector: Any = intrinsic(_split_vector_code)


@inlined
def _spread(view: Float32s, slots: Float32s, pitch: int) -> bool:
    """Write the rows into their slots, one slot after another. Say whether any value is missing."""
    any_missing = False
    for i in range(len(view)):
        slots[i] = -np.inf
        for j in range(view.shape[1]):
            x = view[i, j]
            any_missing |= np.isnan(x)
            slots[u((2 * j + 2) * pitch + i)] = -np.inf if np.isnan(x) else x
            slots[u((2 * j + 3) * pitch + i)] = np.inf if np.isnan(x) else x
    return any_missing


@inlined
def _sweep(forest: Any, root: int, at: Words, scratch: Any) -> None:
    """Take the rows from a root past every split that many reach, and note where each is ``at``.

    The rows at one node form a group. At a split, those that go right leave to form a new one.
    """
    words, floats, slots, pitch, bits, mask = forest
    groups, nodes, sizes = scratch
    n_vectors = -(-len(at) // _VECTOR)
    for i in range(n_vectors * _VECTOR):
        groups[i] = 0 if i < len(at) else _NO_GROUP
    nodes[0], sizes[0] = root, len(at)

    group, n_groups = 0, 1
    while group < n_groups < _NO_GROUP:
        node = u(nodes[group])
        link = u(words[u(2) * node + u(1)])
        if link == 0 or sizes[group] <= _DENSE * n_vectors:
            group += 1
            continue
        start, threshold, n_right = (link & mask) * pitch, floats[u(2) * node], 0
        for vector in range(n_vectors):
            row = u(vector * _VECTOR)
            n_right += _split_vector(slots, start + row, groups, row, threshold, group, n_groups)
        nodes[group], nodes[n_groups] = node + (link >> bits), node + (link >> bits) + u(1)
        sizes[group], sizes[n_groups] = sizes[group] - n_right, n_right
        n_groups += 1

    for i in range(len(at)):
        at[i] = nodes[groups[i]]


@inlined
def _finish(forest: Any, n_lanes: int, at: Words, rows: Words, lanes: Words, leaves: Words) -> None:
    """Step lanes from the nodes that they are ``at`` to their ``leaves``."""
    words, floats, slots, pitch, bits, mask = forest
    n_walking = u(n_lanes)
    while n_walking:
        for _ in range(_STRIDE - 1):
            for k in range(n_walking):
                node = u(at[k])
                link = u(words[u(2) * node + u(1)])
                right = slots[(link & mask) * pitch + u(rows[k])] > floats[u(2) * node]
                at[k] = node + (link >> bits) + u(right)

        # The last step of a stride also drops the lanes that have arrived.
        n_left = u(0)
        for k in range(n_walking):
            node, row, lane = u(at[k]), u(rows[k]), lanes[k]
            link = u(words[u(2) * node + u(1)])
            right = slots[(link & mask) * pitch + row] > floats[u(2) * node]
            node += (link >> bits) + u(right)
            at[n_left], rows[n_left], lanes[n_left], leaves[lane] = node, row, lane, node
            n_left += u(words[u(2) * node + u(1)] != 0)
        n_walking = n_left


@kernel(
    reads("float32", 2),
    reads("uint32", 2),
    reads("int64"),
    numba.uint64,
    numba.boolean,
    numba.int64,
    numba.float64,
    reads("float64"),
    numba.boolean,
    reads("float64", 2),
    writes("float64"),
)
def walk(
    view: Float32s,
    nodes: Words,
    starts: Integers,
    bits: int,
    is_logistic: bool,
    divisor: int,
    baseline: float,
    values: Floats,
    is_single: bool,
    table: Floats,
    probability: Floats,
) -> None:
    """Score the rows of ``view``. Each row's leaves are added up in the order of the trees.

    The output is the logistic function of that sum, or else the sum over ``divisor``.

    Any ``values`` stand for the nodes' own floats at the leaves, and then the sums are rounded to
    float32 at each step if ``is_single`` is set. With a ``table`` [rows, m], a leaf's float is the
    position of its m values there, and each row has m entries of ``probability``.
    """
    words = nodes.reshape(-1)
    floats = words.view(np.float32)
    n, width = view.shape
    n_trees, m = len(starts) - 1, table.shape[1]

    # A sweep reads whole vectors. One line more keeps a row's slots out of a single cache set.
    pitch = n if n < _FEWEST_SWEPT else -(-min(n, _LANES) // _VECTOR) * _VECTOR + _LINE
    slots = np.zeros((2 * width + 2) * pitch + _LINE, np.float32)
    slots = slots[-np.int64(slots.ctypes.data) // 4 % _LINE :]  # start on a cache line
    state = np.empty((6, _LANES), np.uint32)
    at, rows, lanes, leaves = state[0], state[1], state[2], state[3]
    scratch = np.empty(_LANES, np.uint8), state[4], state[5]

    for first_row in range(0, n, _LANES):
        total = probability[m * first_row : m * (first_row + _LANES)]
        total[:] = np.float32(baseline) if is_single else baseline
        n_rows = min(_LANES, n - first_row)
        any_missing = _spread(view[first_row : first_row + n_rows], slots, pitch)
        # With nothing missing, the odd slots repeat the even ones and can stay out of the cache.
        mask = ((u(1) << u(bits)) - u(1)) & ~u(not any_missing)
        forest = words, floats, slots, u(pitch), u(bits), mask

        # Many rows share one tree, which stays in the cache; a few rows fan out over many trees.
        per_pass = _LANES // n_rows
        for first_tree in range(0, n_trees, per_pass):
            roots = starts[first_tree : min(first_tree + per_pass, n_trees)]
            for tree in range(len(roots)):
                for i in range(n_rows):
                    lane = u(tree * n_rows + i)
                    at[lane], rows[lane], lanes[lane] = roots[tree], i, lane
            if n_rows >= _FEWEST_SWEPT:
                for tree in range(len(roots)):
                    _sweep(forest, roots[tree], at[tree * n_rows : (tree + 1) * n_rows], scratch)
            _finish(forest, len(roots) * n_rows, at, rows, lanes, leaves)
            for tree in range(len(roots)):
                for i in range(n_rows):
                    leaf = u(leaves[u(tree * n_rows + i)])
                    if len(table):
                        for c in range(m):
                            total[u(m * i + c)] += table[u(floats[u(2) * leaf]), c]
                    elif not len(values):
                        total[i] += floats[u(2) * leaf]
                    elif is_single:
                        total[i] = np.float32(total[i]) + np.float32(values[leaf])
                    else:
                        total[i] += values[leaf]

        for i in range(len(total)):
            total[i] = 1 / (1 + np.exp(-total[i])) if is_logistic else total[i] / divisor
