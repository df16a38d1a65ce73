package io.urutau.plan;

import org.jspecify.annotations.Nullable;

/**
 * Text that must never be printed, logged or stored, such as a password. Only {@link #reveal}
 * returns it.
 */
public final class Secret implements SecretSource {
  private static final long serialVersionUID = 1L;

  private final String value;

  public Secret(String value) {
    this.value = value;
  }

  @Override
  public String reveal() {
    return value;
  }

  public boolean isEmpty() {
    return value.isEmpty();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Secret secret && value.equals(secret.value);
  }

  @Override
  public int hashCode() {
    return value.hashCode();
  }

  @Override
  public String toString() {
    return "***";
  }
}
