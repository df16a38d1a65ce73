package io.urutau.plan;

import java.io.Serializable;

/** A secret that the spec holds itself, or that is read from a file each time it is needed. */
public sealed interface SecretSource extends Serializable permits Secret, SecretFile {
  /** Returns the secret as it is now. */
  String reveal();
}
