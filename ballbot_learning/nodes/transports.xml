<?xml version="1.0" encoding="UTF-8"?>
<!--
  Fast DDS's default transports, made safe against a viewer on a slow or dead link. Such a viewer
  fills the one socket of `network`. Sends to that socket then fail and do not block, while the
  drivers still get their torques through shared memory or the socket of `loopback`.
  `network` comes first, so that it is the one that listens.
-->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>memory</transport_id><type>SHM</type>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>network</transport_id><type>UDPv4</type>
      <non_blocking_send>true</non_blocking_send>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>loopback</transport_id><type>UDPv4</type>
      <non_blocking_send>true</non_blocking_send>
      <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="ballbot" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>memory</transport_id>
        <transport_id>network</transport_id>
        <transport_id>loopback</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
