"""The sources that the methods paragraph cites."""

from typing import NamedTuple


class Reference(NamedTuple):
    cited: str  # as in running text
    full: str


_SPIRTES = Reference(
    "Spirtes et al. 2000",
    "Spirtes, P., Glymour, C. and Scheines, R. (2000). Causation, Prediction, and Search. 2nd edition. MIT Press.",
)
_COLOMBO = Reference(
    "Colombo and Maathuis 2014",
    "Colombo, D. and Maathuis, M. H. (2014). Order-independent constraint-based causal structure learning. Journal of "
    "Machine Learning Research 15, 3741-3782.",
)
_CONSERVATIVE = Reference(
    "Ramsey et al. 2006",
    "Ramsey, J., Zhang, J. and Spirtes, P. (2006). Adjacency-faithfulness and conservative causal inference. "
    "Conference on Uncertainty in Artificial Intelligence, 401-408.",
)
_MAX_P = Reference(
    "Ramsey 2016",
    "Ramsey, J. (2016). Improving accuracy and scalability of the PC algorithm by maximizing p-value. "
    "arXiv:1610.00378.",
)
_RUSSO = Reference(
    "Russo and Toni 2025",
    "Russo, F. and Toni, F. (2025). Shapley-PC: constraint-based causal structure learning with a Shapley inspired "
    "framework. Conference on Causal Learning and Reasoning, PMLR 275, 292-339.",
)
_KERNEL_TEST = Reference(
    "Zhang et al. 2011",
    "Zhang, K., Peters, J., Janzing, D. and Schölkopf, B. (2011). Kernel-based conditional independence test and "
    "application in causal discovery. Conference on Uncertainty in Artificial Intelligence, 804-813.",
)
_CHICKERING = Reference(
    "Chickering 2002",
    "Chickering, D. M. (2002). Optimal structure identification with greedy search. Journal of Machine Learning "
    "Research 3, 507-554.",
)
_HECKERMAN = Reference(
    "Heckerman et al. 1995",
    "Heckerman, D., Geiger, D. and Chickering, D. M. (1995). Learning Bayesian networks: the combination of knowledge "
    "and statistical data. Machine Learning 20, 197-243.",
)
_ANDREWS = Reference(
    "Andrews et al. 2023",
    "Andrews, B., Ramsey, J., Sanchez-Romero, R., Camchong, J. and Kummerfeld, E. (2023). Fast scalable and accurate "
    "discovery of DAGs using the best order score search and grow shrink trees. Advances in Neural Information "
    "Processing Systems 36, 63945-63956.",
)
_LAM = Reference(
    "Lam et al. 2022",
    "Lam, W.-Y., Andrews, B. and Ramsey, J. (2022). Greedy relaxations of the sparsest permutation algorithm. "
    "Conference on Uncertainty in Artificial Intelligence, PMLR 180, 1052-1062.",
)
_BUHLMANN = Reference(
    "Bühlmann et al. 2014",
    "Bühlmann, P., Peters, J. and Ernest, J. (2014). CAM: causal additive models, high-dimensional order search and "
    "penalized regression. Annals of Statistics 42, 2526-2556.",
)
_HOYER = Reference(
    "Hoyer et al. 2008",
    "Hoyer, P. O., Janzing, D., Mooij, J. M., Peters, J. and Schölkopf, B. (2008). Nonlinear causal discovery with "
    "additive noise models. Advances in Neural Information Processing Systems 21, 689-696.",
)
_ROLLAND = Reference(
    "Rolland et al. 2022",
    "Rolland, P., Cevher, V., Kleindessner, M., Russell, C., Janzing, D., Schölkopf, B. and Locatello, F. (2022). "
    "Score matching enables causal discovery of nonlinear additive noise models. International Conference on Machine "
    "Learning, 18741-18753.",
)
_LINGAM = Reference(
    "Shimizu et al. 2006",
    "Shimizu, S., Hoyer, P. O., Hyvärinen, A. and Kerminen, A. (2006). A linear non-Gaussian acyclic model for causal "
    "discovery. Journal of Machine Learning Research 7, 2003-2030.",
)
_DIRECT_LINGAM = Reference(
    "Shimizu et al. 2011",
    "Shimizu, S., Inazumi, T., Sogawa, Y., Hyvärinen, A., Kawahara, Y., Washio, T., Hoyer, P. O. and Bollen, K. "
    "(2011). DirectLiNGAM: a direct method for learning a linear non-Gaussian structural equation model. Journal of "
    "Machine Learning Research 12, 1225-1248.",
)
_LIKELIHOOD_RATIOS = Reference(
    "Hyvärinen and Smith 2013",
    "Hyvärinen, A. and Smith, S. M. (2013). Pairwise likelihood ratios for estimation of non-Gaussian structural "
    "equation models. Journal of Machine Learning Research 14, 111-152.",
)
_VAR_LINGAM = Reference(
    "Hyvärinen et al. 2010",
    "Hyvärinen, A., Zhang, K., Shimizu, S. and Hoyer, P. O. (2010). Estimation of a structural vector autoregression "
    "model using non-Gaussianity. Journal of Machine Learning Research 11, 1709-1731.",
)
_OGARRIO = Reference(
    "Ogarrio et al. 2016",
    "Ogarrio, J. M., Spirtes, P. and Ramsey, J. (2016). A hybrid causal search algorithm for latent variable models. "
    "Conference on Probabilistic Graphical Models, PMLR 52, 368-379.",
)
_ORIENTATION_RULES = Reference(
    "Zhang 2008",
    "Zhang, J. (2008). On the completeness of orientation rules for causal discovery in the presence of latent "
    "confounders and selection bias. Artificial Intelligence 172, 1873-1896.",
)
_RCD = Reference(
    "Maeda and Shimizu 2020",
    "Maeda, T. N. and Shimizu, S. (2020). RCD: repetitive causal discovery of linear non-Gaussian acyclic models with "
    "latent confounders. International Conference on Artificial Intelligence and Statistics, PMLR 108, 735-745.",
)
_TASHIRO = Reference(
    "Tashiro et al. 2014",
    "Tashiro, T., Shimizu, S., Hyvärinen, A. and Washio, T. (2014). ParceLiNGAM: a causal ordering method robust "
    "against latent confounders. Neural Computation 26, 57-83.",
)
_CAM_UV = Reference(
    "Maeda and Shimizu 2021",
    "Maeda, T. N. and Shimizu, S. (2021). Causal additive models with unobserved variables. Conference on Uncertainty "
    "in Artificial Intelligence, PMLR 161, 97-106.",
)
_ZHENG = Reference(
    "Zheng et al. 2020",
    "Zheng, X., Dan, C., Aragam, B., Ravikumar, P. and Xing, E. (2020). Learning sparse nonparametric DAGs. "
    "International Conference on Artificial Intelligence and Statistics, PMLR 108, 3414-3425.",
)
_BELLO = Reference(
    "Bello et al. 2022",
    "Bello, K., Aragam, B. and Ravikumar, P. (2022). DAGMA: learning DAGs via M-matrices and a log-determinant "
    "acyclicity characterization. Advances in Neural Information Processing Systems 35, 8226-8239.",
)
_NG = Reference(
    "Ng et al. 2022",
    "Ng, I., Zhu, S., Fang, Z., Li, H., Chen, Z. and Wang, J. (2022). Masked gradient-based causal structure "
    "learning. SIAM International Conference on Data Mining, 424-432.",
)
_KYONO = Reference(
    "Kyono et al. 2020",
    "Kyono, T., Zhang, Y. and van der Schaar, M. (2020). CASTLE: regularization via auxiliary causal graph discovery. "
    "Advances in Neural Information Processing Systems 33, 1501-1512.",
)
_VO = Reference(
    "Vo et al. 2026",
    "Vo, V., Li, H. and Gong, M. (2026). Causal discovery in the wild: a voting-theoretic ensemble approach. "
    "International Conference on Learning Representations.",
)
_FRIEDMAN = Reference(
    "Friedman et al. 1999",
    "Friedman, N., Goldszmidt, M. and Wyner, A. (1999). Data analysis with Bayesian networks: a bootstrap approach. "
    "Conference on Uncertainty in Artificial Intelligence, 196-205.",
)
_DOUBLE_ML = Reference(
    "Chernozhukov et al. 2018",
    "Chernozhukov, V., Chetverikov, D., Demirer, M., Duflo, E., Hansen, C., Newey, W. and Robins, J. (2018). "
    "Double/debiased machine learning for treatment and structural parameters. Econometrics Journal 21, C1-C68.",
)
_CENSORING = Reference(
    "Robins and Rotnitzky 1992",
    "Robins, J. M. and Rotnitzky, A. (1992). Recovery of information and adjustment for dependent censoring using "
    "surrogate markers. In Jewell, N. P., Dietz, K. and Farewell, V. T. (editors), AIDS Epidemiology: Methodological "
    "Issues, 297-331. Birkhäuser.",
)
_COX = Reference(
    "Cox 1972",
    "Cox, D. R. (1972). Regression models and life-tables. Journal of the Royal Statistical Society, Series B 34, "
    "187-220.",
)
_IMAI = Reference(
    "Imai et al. 2010",
    "Imai, K., Keele, L. and Tingley, D. (2010). A general approach to causal mediation analysis. Psychological "
    "Methods 15, 309-334.",
)
_VANDERWEELE = Reference(
    "VanderWeele 2015",
    "VanderWeele, T. J. (2015). Explanation in Causal Inference: Methods for Mediation and Interaction. Oxford "
    "University Press.",
)
_PEARL = Reference(
    "Pearl 1995",
    "Pearl, J. (1995). Causal diagrams for empirical research. Biometrika 82, 669-688.",
)
_IMBENS = Reference(
    "Imbens and Angrist 1994",
    "Imbens, G. W. and Angrist, J. D. (1994). Identification and estimation of local average treatment effects. "
    "Econometrica 62, 467-475.",
)
_FIELLER = Reference(
    "Fieller 1954",
    "Fieller, E. C. (1954). Some problems in interval estimation. Journal of the Royal Statistical Society, Series B "
    "16, 175-185.",
)
_HAHN = Reference(
    "Hahn et al. 2001",
    "Hahn, J., Todd, P. and van der Klaauw, W. (2001). Identification and estimation of treatment effects with a "
    "regression-discontinuity design. Econometrica 69, 201-209.",
)
_CALONICO = Reference(
    "Calonico et al. 2014",
    "Calonico, S., Cattaneo, M. D. and Titiunik, R. (2014). Robust nonparametric confidence intervals for "
    "regression-discontinuity designs. Econometrica 82, 2295-2326.",
)
_BORUSYAK = Reference(
    "Borusyak et al. 2024",
    "Borusyak, K., Jaravel, X. and Spiess, J. (2024). Revisiting event-study designs: robust and efficient "
    "estimation. Review of Economic Studies 91, 3253-3285.",
)
_ABADIE = Reference(
    "Abadie et al. 2010",
    "Abadie, A., Diamond, A. and Hainmueller, J. (2010). Synthetic control methods for comparative case studies: "
    "estimating the effect of California's tobacco control program. Journal of the American Statistical Association "
    "105, 493-505.",
)
_DOUDCHENKO = Reference(
    "Doudchenko and Imbens 2016",
    "Doudchenko, N. and Imbens, G. W. (2016). Balancing, regression, difference-in-differences and synthetic control "
    "methods: a synthesis. NBER Working Paper 22791.",
)
_ARKHANGELSKY = Reference(
    "Arkhangelsky et al. 2021",
    "Arkhangelsky, D., Athey, S., Hirshberg, D. A., Imbens, G. W. and Wager, S. (2021). Synthetic "
    "difference-in-differences. American Economic Review 111, 4088-4118.",
)
_BOX = Reference(
    "Box and Tiao 1975",
    "Box, G. E. P. and Tiao, G. C. (1975). Intervention analysis with applications to economic and environmental "
    "problems. Journal of the American Statistical Association 70, 70-79.",
)
_JORDA = Reference(
    "Jordà 2005",
    "Jordà, Ò. (2005). Estimation and inference of impulse responses by local projections. American Economic Review "
    "95, 161-182.",
)
_MONTIEL_OLEA = Reference(
    "Montiel Olea and Plagborg-Møller 2021",
    "Montiel Olea, J. L. and Plagborg-Møller, M. (2021). Local projection inference is simpler and more robust than "
    "you think. Econometrica 89, 1789-1823.",
)
_ATHEY = Reference(
    "Athey and Imbens 2016",
    "Athey, S. and Imbens, G. (2016). Recursive partitioning for heterogeneous causal effects. Proceedings of the "
    "National Academy of Sciences 113, 7353-7360.",
)
_VAN_BUUREN = Reference(
    "van Buuren 2007",
    "van Buuren, S. (2007). Multiple imputation of discrete and continuous data by fully conditional specification. "
    "Statistical Methods in Medical Research 16, 219-242.",
)
_RUBIN = Reference(
    "Rubin 1987",
    "Rubin, D. B. (1987). Multiple Imputation for Nonresponse in Surveys. Wiley.",
)

# Each expert's name in words, and its sources. All the compiled PC variants share the stable skeleton.
OF_EXPERTS: dict[str, tuple[str, tuple[Reference, ...]]] = {
    "pc": ("PC-stable", (_SPIRTES, _COLOMBO)),
    "pc-conservative": ("conservative PC-stable", (_CONSERVATIVE, _COLOMBO)),
    "pc-majority": ("PC-stable with the majority rule", (_SPIRTES, _COLOMBO)),
    "pc-max": ("PC-Max", (_MAX_P, _COLOMBO)),
    "shapley-pc": ("Shapley-PC", (_RUSSO, _COLOMBO)),
    "pc-kernel": ("PC-stable with kernel tests of independence", (_SPIRTES, _COLOMBO, _KERNEL_TEST)),
    "ges": ("greedy equivalence search", (_CHICKERING,)),
    "hc": ("hill climbing", (_HECKERMAN,)),
    "boss": ("best order score search", (_ANDREWS,)),
    "grasp": ("greedy relaxations of the sparsest permutation", (_LAM,)),
    # These two take only the model from their first source. The search is that of `boss`.
    "cam": ("an order search over causal additive models", (_BUHLMANN, _ANDREWS)),
    "anm": ("an order search over additive noise models", (_HOYER, _ANDREWS)),
    "score": ("ordering by score matching", (_ROLLAND,)),
    "ica-lingam": ("ICA-LiNGAM", (_LINGAM,)),
    "direct-lingam": ("DirectLiNGAM", (_DIRECT_LINGAM, _LIKELIHOOD_RATIOS)),
    "var-lingam": ("VAR-LiNGAM", (_VAR_LINGAM,)),
    "fci": ("FCI started from best order score search", (_SPIRTES, _ORIENTATION_RULES, _OGARRIO, _ANDREWS)),
    "rcd": ("repetitive causal discovery", (_RCD,)),
    "parce-lingam": ("ParceLiNGAM", (_TASHIRO,)),
    "cam-uv": ("causal additive models with unobserved variables", (_CAM_UV,)),
    "notears": ("nonlinear NOTEARS", (_ZHENG,)),
    "dagma": ("DAGMA", (_BELLO,)),
    "masked-csl": ("masked gradient-based causal structure learning", (_NG,)),
    "castle": ("CASTLE", (_KYONO,)),
}
OF_VOTING = (_VO,)
OF_RESAMPLING = (_FRIEDMAN,)

# By the name of an estimator's class, or of a further step.
OF_METHODS: dict[str, tuple[Reference, ...]] = {
    "Adjustment": (_DOUBLE_ML,),
    "Survival": (_CENSORING, _COX, _DOUBLE_ML),
    "AfterBaseline": (_DOUBLE_ML,),
    "Mediation": (_IMAI, _VANDERWEELE),
    "FrontDoor": (_PEARL,),
    "Instrument": (_IMBENS, _FIELLER),
    "Discontinuity": (_HAHN, _CALONICO),
    "DifferenceInDifferences": (_BORUSYAK,),
    "SyntheticControl": (_ABADIE, _DOUDCHENKO, _ARKHANGELSKY),
    "InterruptedSeries": (_BOX,),
    "response": (_JORDA, _MONTIEL_OLEA),
    "segments": (_ATHEY,),
    "imputation": (_VAN_BUUREN, _RUBIN),
}
