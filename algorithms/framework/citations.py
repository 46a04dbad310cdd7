"""The published sources of the methods, as an algorithm's help and report cite them."""

SATA = (
    "He, J. and Eastman, J. R. (2020). A sequential autoencoder for teleconnection analysis. "
    "Remote Sensing 12(5), 851. doi:10.3390/rs12050851"
)
SOM = (
    "Hunt, F. K., Hirschi, J. J.-M., Sinha, B., Oliver, K. and Wells, N. (2013). Combining point "
    "correlation maps with self-organising maps to compare observed and simulated atmospheric "
    "teleconnection patterns. Tellus A 65, 20822. doi:10.3402/tellusa.v65i0.20822"
)
EOMSAP = (
    "Xue, C. and Liao, X. (2017). Novel algorithm for mining ENSO-oriented marine spatial "
    "association patterns from raster-formatted datasets. ISPRS International Journal of "
    "Geo-Information 6(5), 139. doi:10.3390/ijgi6050139"
)
EOT = (
    "van den Dool, H. M., Saha, S. and Johansson, Å. (2000). Empirical orthogonal teleconnections. "
    "Journal of Climate 13, 1421-1435. doi:10.1175/1520-0442(2000)013<1421:EOT>2.0.CO;2"
)
EOF = (
    "North, G. R., Bell, T. L., Cahalan, R. F. and Moeng, F. J. (1982). Sampling errors in the "
    "estimation of empirical orthogonal functions. Monthly Weather Review 110, 699-706. "
    "doi:10.1175/1520-0493(1982)110<0699:SEITEO>2.0.CO;2"
)
TELECONNECTIVITY = (
    "Wallace, J. M. and Gutzler, D. S. (1981). Teleconnections in the geopotential height field "
    "during the Northern Hemisphere winter. Monthly Weather Review 109, 784-812. "
    "doi:10.1175/1520-0493(1981)109<0784:TITGHF>2.0.CO;2"
)
GAP_FILLING = (
    "Beckers, J.-M. and Rixen, M. (2003). EOF calculations and data filling from incomplete "
    "oceanographic datasets. Journal of Atmospheric and Oceanic Technology 20, 1839-1856. "
    "doi:10.1175/1520-0426(2003)020<1839:ECADFF>2.0.CO;2"
)
BENJAMINI_HOCHBERG = (
    "Benjamini, Y. and Hochberg, Y. (1995). Controlling the false discovery rate: a practical and "
    "powerful approach to multiple testing. Journal of the Royal Statistical Society B 57, "
    "289-300. doi:10.1111/j.2517-6161.1995.tb02031.x"
)
TREND = (
    "Sen, P. K. (1968). Estimates of the regression coefficient based on Kendall's tau. Journal "
    "of the American Statistical Association 63, 1379-1389. doi:10.2307/2285891"
)
OUTLOOK = (
    "Barnett, T. P. and Preisendorfer, R. (1987). Origins and levels of monthly and seasonal "
    "forecast skill for United States surface air temperatures determined by canonical "
    "correlation analysis. Monthly Weather Review 115, 1825-1850. "
    "doi:10.1175/1520-0493(1987)115<1825:OALOMA>2.0.CO;2"
)
COUPLED = (
    "Bretherton, C. S., Smith, C. and Wallace, J. M. (1992). An intercomparison of methods for "
    "finding coupled patterns in climate data. Journal of Climate 5, 541-560. "
    "doi:10.1175/1520-0442(1992)005<0541:AIOMFF>2.0.CO;2"
)
