/* A variant's static initialisers may use its instructions, so they wait here until it is picked. */
SECTIONS {
    .data.rel.ro.weft_initializers 0 : ALIGN(8) {
        QUAD(0) /* makes this plain data, whatever the type of the sections below */
        weft_initializers_begin = .;
        *(SORT_BY_INIT_PRIORITY(.init_array.*))
        *(.init_array)
        weft_initializers_end = .;
    }
}
