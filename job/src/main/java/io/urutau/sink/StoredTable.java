package io.urutau.sink;

import io.urutau.state.TableState;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A target as it stands.
 *
 * @param snapshot what a reader queries to see {@link TableState#shown}; null if nothing is shown
 */
public record StoredTable(TableState state, @Nullable String snapshot) implements Serializable {}
