"""Inner products among a few long rows. BLAS first copies them into its own layout, which takes most of its time."""

import numpy as np

from .compiling import summing_kernel

_TILE = 4


@summing_kernel
def inner_products(
    left: np.ndarray, left_places: np.ndarray, right: np.ndarray, right_places: np.ndarray, upper_only: bool
) -> np.ndarray:
    """left[left_places] @ right[right_places].T, in float32. With `upper_only`, what is below the diagonal is void."""
    height, width = len(left_places), len(right_places)
    products = np.empty((height + _TILE, width + _TILE), np.float32)
    # A tile of 4 x 4 sums stays in registers, so a value that is loaded serves four of them.
    # Past the edge, a tile repeats the last row.
    for i in range(0, height, _TILE):
        a, b = left[left_places[i]], left[left_places[min(i + 1, height - 1)]]
        c, d = left[left_places[min(i + 2, height - 1)]], left[left_places[min(i + 3, height - 1)]]
        for j in range(i if upper_only else 0, width, _TILE):
            w, x = right[right_places[j]], right[right_places[min(j + 1, width - 1)]]
            y, z = right[right_places[min(j + 2, width - 1)]], right[right_places[min(j + 3, width - 1)]]
            aw = ax = ay = az = bw = bx = by = bz = cw = cx = cy = cz = dw = dx = dy = dz = np.float32(0)
            for k in range(len(a)):
                aw, ax, ay, az = aw + a[k] * w[k], ax + a[k] * x[k], ay + a[k] * y[k], az + a[k] * z[k]
                bw, bx, by, bz = bw + b[k] * w[k], bx + b[k] * x[k], by + b[k] * y[k], bz + b[k] * z[k]
                cw, cx, cy, cz = cw + c[k] * w[k], cx + c[k] * x[k], cy + c[k] * y[k], cz + c[k] * z[k]
                dw, dx, dy, dz = dw + d[k] * w[k], dx + d[k] * x[k], dy + d[k] * y[k], dz + d[k] * z[k]
            tile = (aw, ax, ay, az, bw, bx, by, bz, cw, cx, cy, cz, dw, dx, dy, dz)
            for place in range(len(tile)):
                products[i + place // _TILE, j + place % _TILE] = tile[place]
    return products[:height, :width]
