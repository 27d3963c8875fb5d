"""Table 1 of the voting paper: (SID, SHD, average F1). It has no rows for Asia and Earthquake."""

SYSTEMS = ("gp-er-20", "mlp-sf-40", "sachs", "arctic", "sangiovese", "child", "insurance", "asia", "earthquake")
_METHODS = [f"{first} + {second}" for first in ("Plurality", "Rank") for second in ("Rank", "Plurality", "Bayes Est")]
_ROWS = {
    "gp-er-20": [(204, 38, .435), (205, 39, .412), (199, 35, .5), (205, 39, .412), (205, 39, .412), (199, 35, .5)],
    "mlp-sf-40": [(186, 20, .844), (187, 20, .851), (182, 19, .851), (187, 20, .851), (187, 20, .851), (169, 18, .865)],
    "sachs": [(99, 26, .167), (99, 27, .162), (99, 27, .205), (99, 26, .167), (99, 27, .162), (99, 27, .205)],
    "arctic": [(132, 27, .211), (132, 27, .211), (132, 26, .241), (132, 27, .211), (132, 27, .211), (132, 26, .241)],
    "sangiovese": [(172, 41, .256), (172, 41, .263), (170, 39, .296), (172, 41, .256), (172, 41, .256), (170, 39, .293)],
    "child": [(20, 1, .96), (44, 2, .92), (20, 1, .96), (20, 1, .96), (20, 1, .96), (20, 1, .96)],
    "insurance": [(349, 20, .725), (374, 22, .697), (367, 22, .703), (349, 20, .725), (349, 20, .725), (342, 20, .731)],
}  # fmt: skip
PUBLISHED = {system: dict(zip(_METHODS, rows)) for system, rows in _ROWS.items()}
