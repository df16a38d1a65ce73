package io.urutau.plan;

import java.io.Serializable;
import java.util.List;

/**
 * A table that the source has.
 *
 * @param primaryKey as its catalog gives it; empty if it has none that can serve as a target's key
 */
public record FoundTable(TableName name, List<String> primaryKey) implements Serializable {}
