package io.urutau.lake;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CatalogServiceTest {
  @ParameterizedTest
  @CsvSource({
    "https://s3tables.eu-west-1.amazonaws.com/iceberg, arn:aws:s3tables:eu-west-1:1:bucket/b, S3_TABLES, s3tables",
    "https://glue.eu-west-1.amazonaws.com/iceberg, 1:s3tablescatalog/b, S3_TABLES, glue",
    "https://glue.eu-west-1.amazonaws.com/iceberg, 1, GLUE, glue",
    "https://biglake.googleapis.com/iceberg/v1/restcatalog, gs://b, BIGLAKE,",
    "https://w.cloud.databricks.com/api/2.1/unity-catalog/iceberg-rest, main, DATABRICKS,",
    "https://glue.eu-west-1.amazonaws.com.example.com/iceberg, 1, GENERIC,",
    "http://unity/api/2.1/unity-catalog/iceberg, main, GENERIC,"
  })
  void theUriTellsTheServiceAndHowToSign(
      String uri, String warehouse, CatalogService service, String signingName) {
    Map<String, String> properties = new HashMap<>();
    RestAuthentication.addDefaults(uri, properties);

    assertThat(CatalogService.of(LakeSettings.REST, uri, warehouse, Map.of())).isEqualTo(service);
    assertThat(properties)
        .isEqualTo(
            signingName == null
                ? Map.of()
                : Map.of(
                    "rest.auth.type",
                    "sigv4",
                    "rest.signing-name",
                    signingName,
                    "rest.signing-region",
                    "eu-west-1",
                    "client.region",
                    "eu-west-1"));
  }

  @ParameterizedTest
  @CsvSource({
    "S3_TABLES, 1_a, false, true",
    "S3_TABLES, _a, false, false",
    "S3_TABLES, aws_logs, false, true",
    "S3_TABLES, aws_logs, true, false",
    "GLUE, _a, false, true",
    "GLUE, a-b, false, false",
    "DATABRICKS, A-ü, false, true",
    "DATABRICKS, a b, false, false",
    "GENERIC, a b, true, true"
  })
  void knowsTheServicesRulesForNames(
      CatalogService service, String name, boolean namespace, boolean allowed) {
    assertThat(service.ruleBrokenBy(name, namespace).isEmpty()).isEqualTo(allowed);
  }
}
