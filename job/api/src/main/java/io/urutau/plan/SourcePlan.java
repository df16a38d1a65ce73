package io.urutau.plan;

import java.io.IOException;
import java.io.Serializable;

/**
 * The compiled {@code source} of a spec.
 *
 * @param kind the value of {@code source.kind}, which chooses the driver
 * @param settings what that driver compiled from its own keys
 * @param maxReconnectAttempts how many attempts to reconnect may fail in a row before the run
 *     stops; 0 for no limit
 * @param maxHeldLog how many bytes of log a failed or paused table may hold back, if it can be
 *     repaired from the source
 */
public record SourcePlan(
    String kind, SourceSettings settings, long maxReconnectAttempts, long maxHeldLog)
    implements Serializable {
  public static final long DEFAULT_MAX_HELD_LOG = 10L << 30;

  /** Makes the plan of a source with no limit on reconnecting. */
  public SourcePlan(String kind, SourceSettings settings) {
    this(kind, settings, 0, DEFAULT_MAX_HELD_LOG);
  }

  /** Returns the settings as the class of the driver that compiled them. */
  public <T extends SourceSettings> T settings(Class<T> type) {
    return type.cast(settings);
  }

  /** Says where the source is. It is safe to print. */
  public String location() {
    return settings.location();
  }

  private Object writeReplace() throws IOException {
    return new SerializedSourcePlan(
        kind, new SerializedSettings(settings), maxReconnectAttempts, maxHeldLog);
  }

  /** What is serialized in place of the plan. {@link SerializedSettings} says why. */
  private record SerializedSourcePlan(
      String kind, SerializedSettings settings, long maxReconnectAttempts, long maxHeldLog)
      implements Serializable {
    private Object readResolve() throws IOException {
      return new SourcePlan(
          kind, settings.read(SourceSettings.class), maxReconnectAttempts, maxHeldLog);
    }
  }
}
