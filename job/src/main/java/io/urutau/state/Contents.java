package io.urutau.state;

import io.urutau.source.SourceTable;
import java.io.Serializable;

/**
 * What a set of rows in the destination is a mirror of.
 *
 * @param source the table as it was at {@code position}
 * @param declaration the part of the spec that decides what the rows hold
 */
public record Contents(StoredPosition position, SourceTable source, String declaration)
    implements Serializable {
  public Contents at(StoredPosition next) {
    return new Contents(next, source, declaration);
  }
}
