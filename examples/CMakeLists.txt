weft_add_program(adam adam.cpp)

find_package(ZLIB QUIET)
if(ZLIB_FOUND)
    weft_add_program(kmeans kmeans/main.cpp)
    target_link_libraries(kmeans PRIVATE ZLIB::ZLIB)
else()
    message(WARNING "The k-means example is skipped: zlib is missing (Debian: zlib1g-dev).")
endif()
