package io.urutau.plan;

import java.io.Serializable;
import java.util.Locale;

/** The type that a column is to have in the target. Only a decimal has precision and scale. */
public record Cast(Kind kind, int precision, int scale) implements Serializable {
  public enum Kind {
    BOOL,
    INT32,
    INT64,
    UINT64,
    FLOAT32,
    FLOAT64,
    DECIMAL,
    STRING,
    STRING_HEX,
    STRING_BASE64,
    BINARY,
    UUID,
    JSON,
    DATE,
    TIME,
    TIMESTAMP,
    TIMESTAMPTZ,
    TIMESTAMPTZ_ASSUME_UTC
  }

  public static Cast to(Kind kind) {
    return new Cast(kind, 0, 0);
  }

  /** Whether the result is a float, which no key may be. */
  public boolean givesFloat() {
    return kind == Kind.FLOAT32 || kind == Kind.FLOAT64;
  }

  /** As a spec spells it. */
  @Override
  public String toString() {
    return kind == Kind.DECIMAL
        ? "decimal(" + precision + "," + scale + ")"
        : kind.name().toLowerCase(Locale.ROOT).replaceFirst("_(.*)", "($1)");
  }
}
