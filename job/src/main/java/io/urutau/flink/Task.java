package io.urutau.flink;

import io.urutau.engine.coordinator.Role;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The operators that have a {@link WorkerLink}. */
enum Task {
  /** Chained to a reader, whose own coordinator is never told why it failed. */
  HANDOVER(null),
  WRITER(null),
  COMMITTER(Role.COMMITTER),
  MAINTAINER(Role.MAINTAINER);

  private final @Nullable Role role;

  Task(@Nullable Role role) {
    this.role = role;
  }

  /** Empty if the coordinator gives it no orders. */
  Optional<Role> role() {
    return Optional.ofNullable(role);
  }
}
