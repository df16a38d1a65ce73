package io.urutau.operator;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.urutau.kube.PipelineManifests;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;

/**
 * Asks a running job's HTTP API for its {@link JobReport}.
 *
 * @param host the pattern of the job's host name, with {@code {service}} and {@code {namespace}} to
 *     fill in
 */
record DashboardClient(String host) {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final int TIMEOUT_MILLIS = 2000;
  private static final int MAX_BYTES = 1 << 20;

  /**
   * Adds the job's own report to {@code running}. Returns it unchanged if the job cannot be
   * reached.
   */
  PipelineCondition withJobHealth(
      PipelineCondition running, String service, String namespace, int port, String token) {
    String address = host.replace("{service}", service).replace("{namespace}", namespace);
    try {
      HttpURLConnection connection =
          (HttpURLConnection)
              URI.create("http://" + address + ":" + port + "/api/v1/pipeline")
                  .toURL()
                  .openConnection();
      connection.setConnectTimeout(TIMEOUT_MILLIS);
      connection.setReadTimeout(TIMEOUT_MILLIS);
      connection.setInstanceFollowRedirects(false);
      connection.setRequestProperty(
          "Authorization", "Bearer " + PipelineManifests.statusToken(token.strip()));
      try (InputStream body = connection.getInputStream()) {
        JobReport job = JobReport.of(JSON.readTree(body.readNBytes(MAX_BYTES)));
        return new PipelineCondition(
            running.phase(),
            job.healthy() ? running.reason() : PipelineCondition.DEGRADED,
            job.problems(),
            job,
            null);
      }
    } catch (IOException unreachable) {
      return running;
    }
  }
}
