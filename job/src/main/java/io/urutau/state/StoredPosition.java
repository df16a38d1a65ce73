package io.urutau.state;

import io.urutau.source.Position;
import java.io.Serializable;

/** A {@link Position} as text. */
public record StoredPosition(String token, String label) implements Serializable {
  public static StoredPosition of(Position position) {
    return new StoredPosition(position.token(), position.label());
  }
}
