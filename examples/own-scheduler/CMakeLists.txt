add_library(ProductTilesPlugin MODULE)
hlo_sources(ProductTiles.cpp INTO ProductTilesPlugin)
target_link_libraries(ProductTilesPlugin PRIVATE MLIRHLO)
set_target_properties(ProductTilesPlugin PROPERTIES PREFIX "")
