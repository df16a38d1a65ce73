package io.urutau.row;

import java.io.Serializable;

/**
 * A column that is carried.
 *
 * @param id given by the source: positive, kept through a rename, and never used again in the
 *     table. Metadata columns have negative ones
 */
public record Column(int id, String name, ColumnType type) implements Serializable {}
